% encsel has no set variables, so MiniZinc turns them into Booleans.
include "nosets.mzn";
