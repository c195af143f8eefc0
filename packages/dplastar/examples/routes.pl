% Roads that may be closed, and that run both ways.

0.9::road(port, mill).
0.6::road(port, ford).
0.7::road(mill, ford).
0.5::road(mill, tower).
0.8::road(ford, tower).

open(A, B) :- road(A, B).
open(A, B) :- road(B, A).

route(A, B) :- open(A, B).
route(A, B) :- open(A, Via), route(Via, B).

query(route(port, tower)).
