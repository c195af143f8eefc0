% Always loaded. Unlike a builtin, it gives way to a program's own definition.

forall(Condition, Action) :- \+ (Condition, \+ Action).
