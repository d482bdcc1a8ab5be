:- use_module('../../prolog/pysym').
:- use_module(library(plunit)).

:- load_theory_text(roads, "
    :- table route/2.
    route(A, C) :- route(A, B), road(B, C).
    route(A, B) :- road(A, B).
    usable(A) :- road(A, _), \\+ closed(A).
    first(A) :- road(A, _), !.
    leak :- shell(true).
    road(a, b).  road(b, c).  road(c, a).  closed(b).
", user).

:- begin_tests(why).

test(rule, all(P == [proof(usable(a), [proof(road(a, b), []), proof(\+ closed(a), [])])])) :-
    why(usable(a), P).
test(each_solution, all(A == [a, c])) :-
    why(usable(A), _).
test(left_recursion, all(P == [proof(route(a, c), [proof(route(a, b), [proof(road(a, b), [])]), proof(road(b, c), [])])])) :-
    why(route(a, c), P).
test(cut_is_a_leaf, all(P == [proof(first(a), [])])) :-
    why(first(_), P).
test(false_goal, fail) :-
    why(usable(b), _).
test(unbound, error(instantiation_error)) :-
    why(_, _).

:- end_tests(why).

:- begin_tests(why_not).

test(blocking_literal, all(B == [blocked(\+ closed(b), [road(b, c)])])) :-
    why_not(usable(b), B).
test(each_rule, all(L =@= [route(z, _), road(z, a)])) :-
    why_not(route(z, a), blocked(L, _)).
test(missing_fact, all(B == [blocked(road(a, c), [])])) :-
    why_not(road(a, c), B).
test(true_goal, fail) :-
    why_not(usable(a), _).

:- end_tests(why_not).

:- begin_tests(loading).

test(unsafe_rule, throws(refused(_))) :-
    leak.
test(unsafe_directive, throws(pysym(text:1, error(untrusted(_), _)))) :-
    load_theory_text(text, ":- shell(true).", scratch).
test(unsafe_hook, fail) :-
    load_theory_text(hook, "user:portray(secret) :- shell(true).", scratch),
    clause(user:portray(secret), _).
test(guard_ends_with_the_load) :-
    load_theory_text(fact, "q(a).", scratch),
    shell(true).
test(syntax, throws(pysym(text:2, error(syntax_error(_), _)))) :-
    load_theory_text(text, "p(a).\np(b c).\n", scratch).

:- end_tests(loading).
