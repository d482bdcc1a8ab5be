:- module(pysym_task, []).

/** <module> What a task's background defines, and which examples came with it

The last argument of each request is its reply. See pysym/tasks/prolog_background.py.
*/

:- set_module(base(system)).
:- use_module(pysym_guard, [own_file/1]).
:- use_module(pysym_load, [problem_text/2, refuse/2]).
:- use_module(pysym_program).
:- use_module(pysym_reader, [example_span/5, opened/1]).
:- use_module(pysym_terms, [intern_rows/2]).

:- dynamic weighted/1.

predicates(Predicates) :-
    findall(Indicator, own_predicate(Indicator), Found),
    sort(Found, Sorted),
    findall([Codes, Arity, Clauses],
            ( '$member'(Name/Arity, Sorted),
              functor(Head, Name, Arity),
              predicate_property(user:Head, number_of_clauses(Clauses)),
              atom_codes(Name, Codes) ),
            Predicates).

% The next file adds to these predicates, where consult/1 would replace them.
extend(Indicators, []) :-
    forall(( '$member'(Name/Arity, Indicators), \+ joins(Name), functor(Head, Name, Arity),
             \+ predicate_property(user:Head, imported_from(_)) ),
           multifile(user:Name/Arity)).

forget_examples([]) :-
    forall('$member'(Head, [pos(_), neg(_)]), ( functor(Head, Sign, 1), dynamic(user:Sign/1), retractall(user:Head) )).

%!  examples(+Files, +Inferences, -Groups) is det.
%
%   Each group is [Sign, Name, Arity, Ids, Weights], where a weight of 0 is none. Files are those
%   that were given as examples.

examples(Files, Inferences, Groups) :-
    solutions([pos(_), neg(_)], Inferences, Plain),
    weighted_examples(Plain, Files, Inferences, Weighted),
    '$append'(Plain, Weighted, All),
    findall(Sign/Name/Arity-(Arguments-Weight),
            ( '$member'(Example-Clause, All), example(Example, Clause, Sign, Atom, Weight),
              Atom =.. [Name|Arguments], length(Arguments, Arity) ),
            Pairs),
    findall(Key, '$member'(Key-_, Pairs), Keys),
    sort(Keys, Sorted),
    findall([SignCodes, Codes, Arity, Ids, Weights],
            ( '$member'(Sign, [pos, neg]), '$member'(Sign/Name/Arity, Sorted),
              atom_codes(Sign, SignCodes), atom_codes(Name, Codes),
              findall(Arguments, '$member'(Sign/Name/Arity-(Arguments-_), Pairs), Rows),
              findall(Weight, '$member'(Sign/Name/Arity-(_-Weight), Pairs), Weights),
              intern_rows(Rows, Ids) ),
            Groups).

solutions(Heads, Inferences, Solutions) :-
    call_with_inference_limit(
        findall(Head-Clause,
                ( '$member'(Head, Heads), current_predicate(_, user:Head), solution(Head, Clause) ),
                Solutions),
        Inferences, Result),
    ( Result == inference_limit_exceeded -> refuse("the rules of pos and neg do not stop", []) ; true ).

solution(Head, Clause) :-
    (   predicate_property(user:Head, number_of_rules(0))
    ->  clause(user:Head, true, Clause)
    ;   call(user:Head),
        ( clause(user:Head, _, Clause) -> true ; Clause = none )
    ).

% pos(Atom, Weight) is an example where Atom is of a target. Elsewhere pos/2 is a relation like any other.
weighted_examples(Plain, Files, Inferences, Weighted) :-
    findall(Head, ( '$member'(Head, [pos(_, _), neg(_, _)]), of_examples(Head, Files) ), Heads),
    solutions(Heads, Inferences, Candidates),
    findall(Name/Arity,
            ( Candidates \== [], shows_target(Plain, Candidates, Atom), functor(Atom, Name, Arity) ),
            Found),
    sort(Found, Targets),
    forall('$member'(Target, Targets), assertz(weighted(Target))),
    findall(Example-Clause,
            ( '$member'(Example-Clause, Candidates), arg(1, Example, Atom), callable(Atom),
              functor(Atom, Name, Arity), weighted(Name/Arity) ),
            Weighted).

of_examples(Head, Files) :-
    current_predicate(_, user:Head),
    (   predicate_property(user:Head, number_of_rules(0))
    ->  true
    ;   clause(user:Head, Body, Clause), Body \== true, in_files(Clause, Files)
    ->  functor(Head, Name, 2), \+ calls(_, Name/2)
    ).

shows_target(Plain, _, Atom) :-
    '$member'(Example-_, Plain), arg(1, Example, Atom), callable(Atom).
shows_target(Plain, Candidates, Atom) :-
    (   memberchk(pos(_)-_, Plain)
    ->  findall(Name/Arity, ( '$member'(pos(Some, _)-_, Candidates), compound(Some), functor(Some, Name, Arity) ), Names),
        sort(Names, Positive),
        '$member'(neg(Atom, Weight)-_, Candidates), compound(Atom),
        functor(Atom, Name, Arity), memberchk(Name/Arity, Positive)
    ;   '$member'(Example-_, Candidates), Example =.. [_, Atom, Weight], compound(Atom)
    ),
    number(Weight).

in_files(Clause, Files) :-
    clause_property(Clause, source(File)),
    memberchk(File, Files).

example(Example, Clause, Sign, Atom, Weight) :-
    Example =.. [Sign, Atom|Rest],
    (   \+ ( callable(Atom), ground(Atom) )
    ->  numbervars(Atom, 0, _, [singletons(true), attvar(bind)]),
        refuse_clause(Clause, "the example ~p is not a ground atom: write a constant for each variable", [Atom])
    ;   misread(Atom, Problem)
    ->  refuse_clause(Clause, "~w", [Problem])
    ;   Rest = [Weight]
    ->  (   integer(Weight), Weight > 0
        ->  true
        ;   refuse_clause(Clause, "the weight of ~q must be a whole number from 1 up", [Atom])
        )
    ;   Weight = 0
    ).

refuse_clause(Clause, Format, Arguments) :-
    format(string(Text), Format, Arguments),
    ( Clause == none -> throw(refused(Text)) ; throw(in_clause(Clause, refused(Text))) ).

%!  relations(-Signs) is det.
%
%   Of pos/2 and neg/2, those that hold more than examples. They lose their examples.

relations(Signs) :-
    findall(Codes,
            ( '$member'(Sign, [pos, neg]), Head =.. [Sign, Atom, _], own_predicate(Sign/2),
              (   weighted(_), predicate_property(user:Head, number_of_rules(0))
              ->  \+ \+ ( user:Head, \+ is_weighted(Atom) ),
                  dynamic(user:Sign/2),
                  forall(( clause(user:Head, true, Clause), is_weighted(Atom) ), erase(Clause))
              ;   \+ ( weighted(_), \+ calls(_, Sign/2), clause(user:Head, _), is_weighted(Atom) )
              ),
              atom_codes(Sign, Codes) ),
            Signs).

is_weighted(Atom) :-
    callable(Atom), functor(Atom, Name, Arity), weighted(Name/Arity).

% Where the examples stand in a file. They stay if the background itself asks about them.
example_spans(File, Spans) :-
    (   example_span(File, _, _, _, _), \+ ( '$member'(Sign, [pos, neg]), calls(Caller, Sign/1), Caller \= pos/1, Caller \= neg/1 )
    ->  findall([Start, End],
                ( example_span(File, Start, End, Arity, Target),
                  ( Arity == 1 -> true ; nonvar(Target), weighted(Target) ) ),
                Spans)
    ;   Spans = []
    ).

files(Files) :-
    findall(Codes, ( opened(Path), atom_codes(Path, Codes) ), Files).

modules(Count) :-
    findall(1, ( program_module(Module), module_property(Module, file(_)) ), Count).

warnings(Texts) :-
    findall(Codes, ( pysym_load:warning(Warning), problem_text(Warning, Text), atom_codes(Text, Codes) ), Texts).

%!  misreadings(-Found) is det.
%
%   Each is [Name, Arity, Message], for a predicate that Prolog does not read as it was meant.

misreadings(Found) :-
    findall([Codes, Arity, Message],
            ( suspect(Head, Written, Clause),
              misread(Written, Problem),
              problem_text(in_clause(Clause, refused(Problem)), Text),
              functor(Head, Name, Arity), atom_codes(Name, Codes), atom_codes(Text, Message) ),
            Found).

suspect(Head, Head, Clause) :-
    own_predicate(Name/Arity), joins(Name), functor(Head, Name, Arity),
    once(( clause(user:Head, _, Clause), misread(Head, _) )).
suspect(Module:Head, Module:Head, Clause) :-
    program_module(Module), Module \== user, \+ module_property(Module, file(_)),
    once(( local_predicate(Module:Head), \+ predicate_property(Module:Head, multifile),
           clause(Module:Head, true, Clause), clause_property(Clause, file(File)), \+ own_file(File) )),
    \+ ( program_rule(_, _, Body), part(Body, Part), Part = _:_ ).

misread(Term, Problem) :-
    compound(Term),
    compound_name_arguments(Term, Operator, Parts),
    joins(Operator),
    ( Parts = [Left, Last] -> ( var(Left) -> Left = 'Name' ; true ) ; Parts = [Last], Left = '' ),
    compound(Last),
    compound_name_arity(Last, Name, _),
    \+ joins(Name),
    length(Parts, Arity),
    format(atom(Meant), "~w~w~w", [Left, Operator, Name]),
    format(string(Problem),
           "Prolog reads ~w(...) as (~w)/~d, not as one name: quote it as ~q(...), or use _ for ~w",
           [Meant, Operator, Arity, Meant, Operator]).

joins(Operator) :- memberchk(Operator, [-, +, *, /, //, \, ^, :, '.']).

% Whether the predicate can be called, or else the module that keeps it to itself.
visible(Name, Arity, Reply) :-
    functor(Head, Name, Arity),
    (   predicate_property(user:Head, defined)
    ->  Reply = [1]
    ;   local_predicate(Module:Head)
    ->  refuse("~q is private to the module ~q: export and import it to learn from it", [Name/Arity, Module])
    ;   Reply = [0]
    ).
