% The background's files follow, and Prolog loads them from here as it would from their folder.
:- multifile pysym_files:file/2, pysym_files:handle/3.
:- register_iri_scheme(pysym, pysym_files:handle, []).
pysym_files:(handle(Action, Path, Result) :-
    '$absolute_file_name'(Path, Name),
    (   Action = open(read, _), file(Name, Lines)
    ->  atomic_list_concat(Lines, '\n', Text),
        new_memory_file(File),
        insert_memory_file(File, 0, Text),
        open_memory_file(File, read, Result, [free_on_close(true)]),
        set_stream(Result, file_name(Name))
    ;   Action = access(Mode)
    ->  (   memberchk(Mode, [read, file, exist, exists]), file(Name, _)
        ->  Result = true
        ;   Result = false
        )
    ;   Action == time
    ->  Result = 1.0
    ;   existence_error(source_sink, Name)
    )).
