% A new instance of the puzzle in seating.las.
guest(dee; eli; fay).
rivals(dee,eli). rivals(eli,fay).
:- not sits(dee,north).
guest(gus).
