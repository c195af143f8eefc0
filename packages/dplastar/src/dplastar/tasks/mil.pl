% Some pair of images in a bag adds up to Sum. Which one is not known.

nn(digit_net, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Image, Digit).

bag(Size, Sum) :-
    Last is Size - 1,
    between(0, Last, Pair),
    addition(tensor(images(Pair, 0)), tensor(images(Pair, 1)), Sum).

addition(Left, Right, Sum) :- digit(Left, A), B is Sum - A, digit(Right, B).
