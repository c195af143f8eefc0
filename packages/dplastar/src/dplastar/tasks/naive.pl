% The paper's formulation: read both numbers whole, then add them. Least significant digits come first.

nn(digit_net, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Image, Digit).

addition(Top, Bottom, Sum) :- value(Top, 1, 0, A), value(Bottom, 1, 0, B), Sum is A + B.

value([], _, Value, Value).
value([Image|Images], Place, Before, Value) :-
    digit(Image, Digit),
    After is Before + Place * Digit,
    Next is 10 * Place,
    value(Images, Next, After, Value).
