% Patterns of your own. Like any other, each starts on trial and has to earn its place.

label(E, database_connection_failure) :-
    value(E, service, pgbouncer), number(E, restart_count, N), N >= 6.

label(E, disk_pressure) :- word(E, message, "no space").
