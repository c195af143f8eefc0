% Both neighbours report the alarm. Was it a burglary?

0.01::burglary.
0.02::earthquake.

0.95::alarm :- burglary.
0.30::alarm :- earthquake.

neighbour(north).
neighbour(south).
0.8::calls(Neighbour) :- neighbour(Neighbour), alarm.
0.05::calls(Neighbour) :- neighbour(Neighbour), \+ alarm.

evidence(calls(north)).
evidence(calls(south)).

query(burglary).
query(earthquake).
