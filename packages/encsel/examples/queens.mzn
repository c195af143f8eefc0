% Place n queens so that none attacks another.
include "alldifferent.mzn";

int: n;
array [1..n] of var 1..n: row;

constraint alldifferent(row);
constraint alldifferent([row[column] + column | column in 1..n]);
constraint alldifferent([row[column] - column | column in 1..n]);

solve satisfy;
