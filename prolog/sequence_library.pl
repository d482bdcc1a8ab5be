% The background of sequence programs. The last argument is the result; the others must be bound.
%
% A program hands its own functions to this library by name, and defines them as clauses of
% part/3, passes/2 and width/3. With no call/N, a saved program can be checked before it is run.

%!  sum(+Domain, +Name, -Sum) is semidet.
%!  product(+Domain, +Name, -Product) is semidet.
%!  least(+Domain, +Name, -Least) is semidet.
%!  greatest(+Domain, +Name, -Greatest) is semidet.
%
%   Combine part(Name, K, X) over each K in the Domain.

sum(Domain, Name, Sum) :- parts(Domain, Name, Xs), sum_list(Xs, Sum).

product(Domain, Name, Product) :- parts(Domain, Name, Xs), product_list(Xs, Product).

least(Domain, Name, Least) :- parts(Domain, Name, Xs), min_list(Xs, Least).

greatest(Domain, Name, Greatest) :- parts(Domain, Name, Xs), max_list(Xs, Greatest).

parts(Domain, Name, Xs) :- findall(X, ( in_domain(Domain, K), part(Name, K, X) ), Xs).

product_list([], 1).
product_list([X|Xs], Product) :- product_list(Xs, Rest), Product is X*Rest.

in_domain(up_to(N), K) :- between(1, N, K).
in_domain(divisor(N), K) :- between(1, N, K), N mod K =:= 0.
in_domain(proper_divisor(N), K) :- in_domain(divisor(N), K), K < N.
in_domain(prime_divisor(N), K) :- in_domain(divisor(N), K), is_prime(K, 1).

%!  next_such(+Name, +After, -X) is det.
%
%   X is the least integer above After for which passes(Name, X) holds.

next_such(Name, After, X) :-
    Next is After+1,
    (   passes(Name, Next) -> X = Next ; next_such(Name, Next, X) ).

%!  place(+Name, +N, -Row, -Column) is semidet.
%
%   Cell N of a table, read row by row, is at Row and Column. width(Name, Row, Length) gives the
%   length of each row.

place(Name, N, Row, Column) :- place_from(1, Name, N, Row, Column).

place_from(Here, Name, N, Row, Column) :-
    width(Name, Here, Length),
    (   N =< Length
    ->  Row = Here, Column = N
    ;   Length > 0, Next is Here+1, Rest is N-Length,
        place_from(Next, Name, Rest, Row, Column)
    ).

%!  is_prime(+N, -Flag) is det.
%!  prime(+N, -Prime) is semidet.
%
%   Flag is 1 or 0. The first Prime is 2.

is_prime(N, Flag) :-
    (   N > 1, square_root(N, Root), \+ ( between(2, Root, K), N mod K =:= 0 )
    ->  Flag = 1
    ;   Flag = 0
    ).

prime(N, Prime) :- N > 0, prime_after(N, 1, Prime).

prime_after(0, Prime, Found) :- !, Found = Prime.
prime_after(N, After, Prime) :-
    Next is After+1, is_prime(Next, Flag), Left is N-Flag,
    prime_after(Left, Next, Prime).

square_root(N, Root) :- N >= 0, nth_integer_root_and_remainder(2, N, Root, _).

gcd(A, B, X) :- X is gcd(A, B).

min(A, B, X) :- X is min(A, B).

binomial(N, K, X) :-
    N >= 0,
    (   between(0, N, K) -> Fewer is min(K, N-K), choose(N, Fewer, X) ; X = 0 ).

choose(_, 0, X) :- !, X = 1.
choose(N, K, X) :- J is K-1, choose(N, J, Y), X is Y*(N-J)//K.

%!  multiplicity(+Divisor, +N, -Times) is semidet.
%
%   Divisor goes into N so many Times.

multiplicity(Divisor, N, Times) :-
    Divisor > 1, N > 0,
    (   N mod Divisor =:= 0
    ->  Rest is N//Divisor, multiplicity(Divisor, Rest, Fewer), Times is Fewer+1
    ;   Times = 0
    ).

%!  digit_sum(+N, +Base, -Sum) is semidet.
%!  reversal(+N, +Base, -Reversed) is semidet.

digit_sum(N, Base, Sum) :- fold_digits(N, Base, 1, 0, Sum).

reversal(N, Base, Reversed) :- fold_digits(N, Base, Base, 0, Reversed).

fold_digits(N, Base, Scale, SoFar, X) :-
    N >= 0, Base > 1,
    (   N =:= 0
    ->  X = SoFar
    ;   Rest is N//Base, Next is SoFar*Scale + N mod Base,
        fold_digits(Rest, Base, Scale, Next, X)
    ).

%!  alphabet(+First, +X, -Letter) is det.
%
%   Letter comes X places after First, going round from z to a.

alphabet(First, X, Letter) :-
    char_code(First, Start), Code is Start + X mod 26, char_code(Letter, Code).
