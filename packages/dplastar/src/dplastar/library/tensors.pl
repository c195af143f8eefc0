% Tensor builtins only build an expression. The model works it out, for a whole batch at once.

embed(Term, tensor('$embed'(Term))).
rbf(Left, Right, tensor('$rbf'(Left, Right))).
add(Left, Right, tensor('$add'(Left, Right))).
mul(Left, Right, tensor('$mul'(Left, Right))).
dot(Left, Right, tensor('$dot'(Left, Right))).
max(Tensors, tensor('$max'(Tensors))).
mean(Tensors, tensor('$mean'(Tensors))).
sigmoid(Tensor, tensor('$sigmoid'(Tensor))).
stack(Tensors, tensor('$stack'(Tensors))).
cat(Tensors, tensor('$cat'(Tensors))).
one_hot(Index, Size, tensor('$one_hot'(Index, Size))).
list_to_tensor(Numbers, tensor('$list_to_tensor'(Numbers))).
tensor_index(Tensor, Indexes, tensor('$tensor_index'(Tensor, Indexes))).

less_than(Left, Right) :- '$less_than'(Left, Right).
