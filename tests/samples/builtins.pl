:- use_module(library(lists)).
:- use_module(library(apply), [maplist/3 as each]).
:- use_module(library(aggregate)).
/* Every form of clause, and a few builtins. */
0.2::colour(X, red); 0.5::colour(X, 'light blue') :- between(1, 2, X).
P::heavy(I) :- weight(I, W), P is 1 / W ** 2.
0.4::\+wet :- colour(1, red).
t(0.3)::wet.
weight(box, 2). weight("crate", 0x3). weight(f(a, [b | c]), 2.5e0).
total(sum<W>) :- weight(I, W), heavy(I).
doubled(L) :- numlist(1, 3, Ns), each([X, Y]>>(Y is 2 * X mod 5), Ns, L).
parts(N, T) :- f(a, _) =.. [F | As], length(As, N), functor(T, F, 1), arg(1, T, z).
all_heavy(S) :- findall(I, heavy(I), L), sort(L, S), \+ member(z, S).
drawn(X) :- select_weighted(1, [1, 3], [p, q], X, _), (X == p ; X @> p).
chance(P) :- subquery(wet, P).
evidence(colour(2, red), false).
query(total(_)). query(doubled(_)). query(parts(_, _)). query(all_heavy(_)). query(drawn(_)). query(chance(_)).
