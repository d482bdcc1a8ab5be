:- module(pysym_load, [loading/1, load_text/4, problem_text/2, refuse/2]).

/** <module> Load a program as consult/1 does, but so that its faults are errors

consult/1 prints an error and carries on. Here the first one is thrown as pysym(Where, Problem),
where Where is File:Line. Only built-ins are used, since loading a library would cost more than most
tasks take.
*/

:- set_module(base(system)).

:- meta_predicate loading(0).
:- dynamic problem/1, warning/1, shown_as/2.

%!  load_text(+Name, +Path, +Text, +Module) is det.
%
%   Consult Text as if it were the file at Path. Messages call it Name.

load_text(Name, Path, Text, Module) :-
    asserta(shown_as(Path, Name)),
    setup_call_cleanup(
        open_string(Text, In),
        ( set_stream(In, file_name(Path)), loading(load_files(Module:Path, [stream(In)])) ),
        close(In)).

%!  loading(:Goal) is det.
%
%   Run a goal that loads files, and throw the first error that it prints. The warnings that may
%   explain a missing answer are kept in warning/1.

loading(Goal) :-
    retractall(problem(_)),
    setup_call_cleanup(
        asserta((user:thread_message_hook(Message, Kind, _) :- pysym_load:heard(Kind, Message)), Hook),
        Goal,
        erase(Hook)),
    ( problem(First) -> throw(First) ; true ).

heard(error, Message) :-
    ( problem(_) -> true ; located(Message, Problem), assertz(problem(Problem)) ).
heard(warning, Message) :-
    (   telling(Message, Text)
    ->  located(refused(Text), Warning), assertz(warning(Warning))
    ;   true
    ).

telling(goal_failed(directive, _), "the directive failed.").
telling(redefine_procedure(_, Indicator), Text) :-
    format(string(Text), "as with consult/1, this file's ~q replaces an earlier file's.", [Indicator]).

located(initialization_error(_, Error, Where), Problem) :- !,
    at(Where, Error, Problem).
located(error(syntax_error(What), file(File, Line, _, _)), Problem) :- !,
    at(File:Line, error(syntax_error(What), _), Problem).
located(Error, Problem) :-
    ( source_location(File, Line) -> at(File:Line, Error, Problem) ; Problem = Error ).

at(Path:Line, Error, pysym(Name:Line, Error)) :- !,
    (   shown_as(Path, Name)
    ->  true
    ;   working_directory(Here, Here), atom_concat(Here, Name, Path)
    ->  true
    ;   Name = Path
    ).
at(_, Error, Error).

%!  refuse(+Format, +Arguments)
%
%   Throw a message for the user.

refuse(Format, Arguments) :-
    format(string(Text), Format, Arguments),
    throw(refused(Text)).

%!  problem_text(+Error, -Text) is det.
%
%   Text says what went wrong, and where if that is known.

problem_text(pysym(Where, Problem), Text) :- !,
    problem_text(Problem, Cause),
    format(string(Text), "~w: ~w", [Where, Cause]).
problem_text(in_clause(Clause, Problem), Text) :- !,
    (   clause_property(Clause, file(File)), clause_property(Clause, line_count(Line))
    ->  at(File:Line, Problem, Located)
    ;   Located = Problem
    ),
    problem_text(Located, Text).
problem_text(refused(Text), Text) :- !.
problem_text(format(Format, Arguments), Text) :- !,
    format(string(Text), Format, Arguments).
problem_text(inference_limit_exceeded, "the directive does not stop") :- !.
problem_text(error(Formal, _), Text) :-
    nonvar(Formal),
    wording(Formal, Format, Arguments), !,
    format(string(Text), Format, Arguments).
problem_text(Ball, Text) :-
    ( Ball = error(Formal, _) -> Message = error(Formal, _) ; Message = Ball ),
    '$messages':translate_message(Message, Lines, []),
    with_output_to(string(Raw), print_message_lines(current_output, '', Lines)),
    (   string_concat("Unknown message", _, Raw)
    ->  format(string(Text), "uncaught exception ~q", [Ball])
    ;   normalize_space(string(Text), Raw)
    ).

wording(halt_called, "halt is not allowed here", []).
wording(untrusted(Goal),
        "~W reaches outside Prolog, which needs --trust (trust=True in Python)",
        [Goal, [quoted(true), numbervars(true), max_depth(6)]]) :-
    numbervars(Goal, 0, _, [singletons(true), attvar(bind)]).
wording(existence_error(procedure, Called), "unknown predicate ~q", [Indicator]) :-
    strip_module(Called, _, Indicator).
wording(resource_error(_), "Prolog ran out of stack", []).
wording(permission_error(_, Kind, Changed), Format, [Indicator]) :-
    memberchk(Kind, [static_procedure, private_procedure]),
    strip_module(Changed, _, Indicator),
    Indicator = Name/Arity,
    (   current_predicate(system:Name/Arity)
    ->  Format = "~q is built into Prolog and cannot be defined; rename it"
    ;   Format = "~q is changed by assert or retract, so it must be declared with :- dynamic"
    ).
