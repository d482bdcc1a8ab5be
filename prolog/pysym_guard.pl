:- module(pysym_guard, [confine/1, refuse_halt/0, own_file/1]).

/** <module> Keep a program from writing files, running programs and opening sockets

The few built-ins that reach outside Prolog are wrapped, so it does not matter how a program comes
to call them. So is every predicate of a foreign library that is not known to be harmless.
*/

:- set_module(base(system)).

%!  confine(-Release) is det.
%
%   From now on, whatever reaches outside Prolog throws error(untrusted(Goal), _). Release is a
%   goal that ends this, and nothing else does.

confine(pysym_guard:release(Head, Name, Unwrap)) :-
    forall(outside(Goal, Allowed), guard(system:Goal, Allowed)),
    foreign_predicates(Present),
    forall(( '$member'(Module:Foreign, Present), \+ memberchk(Module, [memory_file, read_util]) ),
           guard(Module:Foreign, fail)),
    '$wrap_predicate'(system:call_shared_object_function(Handle, _), pysym_guard, _, Install,
                      ( strip_module(Handle, Into, _), pysym_guard:install(@(Install, Into)) )),
    Wrap = '$c_wrap_predicate'(Wrapped, _, _, _, _),
    '$wrap_predicate'(system:unwrap_predicate(Head, Name), pysym_guard, _, Unwrap,
                      ( Name == pysym_guard -> pysym_guard:refuse(unwrap_predicate(Head, Name)) ; Unwrap )),
    guard(system:Wrap, \+ guarded(Wrapped)).

release(Head, Name, Unwrap) :-
    Name = pysym_guard,
    findall(Module:Goal, ( current_predicate(_, Module:Goal), guarded(Module:Goal) ), Guarded),
    forall('$member'(Head, Guarded), ignore(Unwrap)).

guard(Module:Goal, Allowed) :-
    '$wrap_predicate'(Module:Goal, pysym_guard, _, Original,
                      ( pysym_guard:Allowed -> Original ; pysym_guard:refuse(Goal) )).

guarded(Head) :-
    '$wrapped_predicate'(Head, Wrappers),
    memberchk(pysym_guard-_, Wrappers).

refuse(Goal) :-
    throw(error(untrusted(Goal), _)).

%   outside(?Goal, ?Allowed): the built-in Goal reaches outside Prolog, unless Allowed holds.

outside(open(File, Mode, _), harmless(File, Mode)).
outside(open(File, Mode, _, _), harmless(File, Mode)).
outside(see(File), harmless(File, read)).
outside(tell(File), ( File == user ; is_stream(File) ; harmless(File, write) )).
outside(append(File), ( File == user ; is_stream(File) ; harmless(File, write) )).
outside(open_shared_object(File, _), bundled(File)).
outside(open_shared_object(File, _, _), bundled(File)).
outside(Goal, fail) :-
    '$member'(Name/Arity,
              [ shell/2, delete_file/1, rename_file/2, make_directory/1, delete_directory/1,
                protocol/1, protocola/1, '$tmp_file_stream'/4, '$mark_executable'/1, '$qlf_open'/1,
                '$open_xterm'/5 ]),
    functor(Goal, Name, Arity).

harmless(File, _) :- File == '/dev/null', !.
harmless(File, Mode) :- Mode == read, File \= pipe(_).

bundled(File) :-
    absolute_file_name(File, Path),
    own_file(Path),
    nb_setval('pysym library', Path).

install(Install) :-
    (   nb_current('pysym library', Path),
        file_base_name(Path, File),
        file_name_extension(Library, _, File),
        computes_only(Library)
    ->  call(Install)
    ;   foreign_predicates(Before),
        call(Install),
        foreign_predicates(After),
        forall(( '$member'(New, After), \+ memberchk(New, Before) ), guard(New, fail))
    ).

computes_only(Library) :-
    memberchk(Library,
              [ crypt, crypto4pl, double_metaphone, hashstream, inclpr, isub, json, md54pl, memfile,
                ntriples, pcre4pl, porter_stem, prolog_stream, protobufs, rdf_db, readutil, sgml2pl,
                sha4pl, snowball, time, turtle, unicode4pl, uri, uuid, yaml4pl, zlib4pl ]).

foreign_predicates(Heads) :-
    findall(Module:Head,
            ( current_module(Module),
              \+ module_property(Module, class(system)),
              '$c_current_predicate'(_, Module:Head),
              '$get_predicate_attribute'(Module:Head, foreign, 1),
              \+ '$get_predicate_attribute'(Module:Head, imported, _),
              \+ guarded(Module:Head) ),
            Heads).

%!  own_file(+Path) is semidet.
%
%   Path is one of SWI-Prolog's own files, or of pysym's.

own_file(Path) :-
    current_prolog_flag(home, Home),
    module_property(pysym_guard, file(Guard)),
    file_directory_name(Guard, Library),
    '$member'(Folder-Start, [Home-'/', Library-'/pysym', Library-'/asp_']),
    atom_concat(Folder, Start, Prefix),
    sub_atom(Path, 0, _, _, Prefix), !.

%!  refuse_halt is det.
%
%   halt/0 and halt/1 throw, until unwrap_predicate(system:halt(_), pysym_halt).

refuse_halt :-
    '$wrap_predicate'(system:halt(_), pysym_halt, _, _, throw(error(halt_called, _))).
