:- module(pysym_janus, []).

/** <module> library(pysym) in the forms that janus can pass to Python

One theory is loaded at a time, in a module of its own. See pysym/solvers/prolog.py.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(pysym, [load_theory_text/3, why/2, why_not/2]).
:- use_module(pysym_load, [forbid_halt/1, problem_text/2]).

:- dynamic current_theory/1.

%!  request(+Kind, +Text, +Inferences, -Reply) is det.
%
%   Reply is ok-Value or error-Message.

request(Kind, Text, Inferences, Reply) :-
    catch(limited(handle(Kind, Text, Value), Inferences), Error, true),
    (   var(Error)
    ->  Reply = ok-Value
    ;   Error = error(python_error(_, _), _)
    ->  Reply = interrupted-[]
    ;   problem_text(Error, Message),
        Reply = error-Message
    ).

%!  toplevel is det.
%
%   Talk to the user about the current theory, who may halt.

toplevel :-
    current_theory(Module),
    retractall(Module:halt),
    assertz(Module:(halt :- system:halt)),
    '$set_typein_module'(Module),
    prolog.

limited(Goal, Inferences) :-
    call_with_inference_limit(Goal, Inferences, Result), !,
    (   Result == inference_limit_exceeded
    ->  format(string(Text), "the goal passed the limit of ~D inferences", [Inferences]),
        throw(refused(Text))
    ;   true
    ).

handle(load, Text, Module) :- !,
    forall(retract(current_theory(Old)), empty_module(Old)),
    gensym(pysym_theory_, Module),
    assertz(current_theory(Module)),
    forbid_halt(Module),
    load_theory_text(model, Text, Module),
    Module:use_module(library(pysym)).
handle(Kind, Text, Value) :-
    current_theory(Module),
    term_string(Written, Text, [variable_names(Names), module(Module)]),
    must_be(callable, Written),
    renamed(Module, Written, Goal),
    ask(Kind, Module:Goal, Names, Value).

ask(answers, Goal, Names, Answers) :-
    findall(Pairs, ( call(Goal), bindings(Names, Pairs) ), All),
    list_to_set(All, Answers).
ask(why, Goal, _, Trees) :-
    findall(Tree, ( limit(1, why(Goal, Proof)), tree(Proof, Tree) ), Trees).
ask(why_not, Goal, _, Reasons) :-
    findall(Text-Texts,
            ( why_not(Goal, blocked(Literal, Held)), text(Literal, Text), maplist(text, Held, Texts) ),
            Reasons).

empty_module(Module) :-
    abolish_module_tables(Module),
    forall(( current_predicate(_, Module:Head),
             predicate_property(Module:Head, dynamic),
             \+ ( functor(Head, Name, _), sub_atom(Name, 0, _, _, '$') ),
             \+ predicate_property(Module:Head, imported_from(_)) ),
           retractall(Module:Head)).

% An ASP predicate that has a built-in's name, such as length/2, is stored with a trailing _.
renamed(Module, Goal, Renamed) :-
    callable(Goal),
    Goal =.. [Name|Arguments],
    (   memberchk(Name, [',', ;, \+, ->])
    ->  maplist(renamed(Module), Arguments, Parts),
        Renamed =.. [Name|Parts]
    ;   atom_concat(Name, '_', Own),
        Renamed =.. [Own|Arguments],
        predicate_property(system:Goal, defined),
        predicate_property(Module:Renamed, dynamic)
    ), !.
renamed(_, Goal, Goal).

bindings(Names, Pairs) :-
    findall(Name-Value,
            ( member(Name=Term, Names), \+ sub_atom(Name, 0, _, _, '_'), value(Term, Value) ),
            Pairs).

value(Term, Values) :- is_list(Term), !, maplist(value, Term, Values).
value(Term, Term) :- ( atom(Term) ; integer(Term) ; float(Term) ; string(Term) ), !.
value(Term, Text) :- text(Term, Text).

tree(proof(Goal, Proofs), Text-Trees) :-
    text(Goal, Text),
    maplist(tree, Proofs, Trees).

text(Term, Text) :-
    copy_term(Term, Copy, _),
    numbervars(Copy, 0, _, [singletons(true)]),
    format(string(Text), "~W", [Copy, [quoted(true), numbervars(true)]]).
