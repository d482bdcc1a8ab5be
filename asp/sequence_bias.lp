% What a sequence's program may be built from, and the prices, in hundredths of a bit.
% A symbol with no condition/2 is not used. Prices of symbols are their rarity in programs written
% for common sequences: one that costs a bit more is expected half as often.
%
% Reads  given(F)        the background defines the function F
% Shows  condition(S,B)  the symbol or view S may be used, and costs B
%        price(Name,B)

#defined given/1.
units_per_bit(100).

% Operators: "/" rounds toward zero, over must leave no remainder, "\\" is the remainder.
condition("+",354; "*",383; "-",400; "/",520; "**",520; "\\",542; over,642).
condition(("="; "!="; "<="; ">"; and; or),258).

% The functions of prolog/sequence_library.pl, and those of the background.
condition(prime,668).
condition((is_prime; square_root; binomial; gcd; min; multiplicity; digit_sum; reversal),900).
condition(F,542) :- given(F).

% Folds, and what they range over.
condition(sum,568; product,700; least,900; greatest,900).
condition((up_to; divisor; proper_divisor; prime_divisor),200).

% Views of a sequence as others, by the names that their helpers have in a program.
condition(view(step; ratio; strand; value; rest),300).
condition(view(addend; factor; share; total; multiple; cofactor; kinds; sign; itself),700).

% Leaves: a number also pays for its digits, N+c and term(N-c) for c. K is a fold's variable.
price(number,236; not_positive,520; "N",268; near_index,442; "K",400; earlier,300).
% A call of one of the program's own functions.
price(call,542).
% A compound divisor, exponent or argument. These are so many that one fits any short sequence.
price(nesting,400).
% A stored term besides its value, and the outline of a program that is more than a linear rule.
price(fact,300; outline,400).

#show units_per_bit/1. #show condition/2. #show price/2.
