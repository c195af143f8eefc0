% Two numbers, as lists of images with the least significant digit first, add up to Sum.
% Only the carry passes from one column to the next, so the ground program is linear in the digits.

nn(digit_net, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Image, Digit).

addition(Top, Bottom, Sum) :- columns(Top, Bottom, 0, Sum).

columns([], [], Carry, Carry).
columns([A|Top], [B|Bottom], Carry, Sum) :-
    Last is Sum mod 10,
    Rest is Sum // 10,
    digit(A, X),
    Y is (Last - X - Carry) mod 10,
    digit(B, Y),
    Next is (X + Y + Carry) // 10,
    columns(Top, Bottom, Next, Rest).
