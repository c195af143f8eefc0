% Reasoning within scopes. Scope:Goal itself is an ordinary predicate and needs no library.

:- use_module(library(lists)).

Scope:Goal :- nonvar(Goal), Goal = (First, Second), Scope:First, Scope:Second.
Scopes:Goal :- nonvar(Scopes), Scopes = [_|_], member(Scope, Scopes), Scope:Goal.
_:Goal :- callable(Goal), Goal \= (_, _), Goal \= (_ ; _), Goal \= (\+ _), try_call(Goal).
