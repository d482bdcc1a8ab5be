% What the laws of a frames model may say, and at what price, in tenths of a bit.
% What is not listed is not used. The prices were set on the recorded ARC-AGI-3 games.
%
% Reads  nothing
% Shows  condition(K,B)            a condition of kind K costs B
%        negatable(K,B)            its negation costs B more
%        price(T,B)                a transform named T costs B
%        price(argument(T,A),B)    each argument A of it costs B more
%        price(evidence,B)         what each change that a law explains is worth
%        price(error,B)            what the search pays to avoid one error
%        price(ending_error,B)     the same, for what completes or loses a level
%
% `background` stands for each condition or transform of the user's that is not listed by name.

% Gates speak of the whole step.
condition(action,15).       condition(click_colour,40).   condition(click_look,45).
condition(click_on,60).     condition(click_in,60).       condition(click_half,70).
condition(previous,110).    condition(last_effective,100). condition(odd,110).
condition(first_step,60).   condition(selection,70).      condition(selection_at,90).
condition(present,90).      condition(placed,100).
condition(meets,60).        condition(gone,100).       condition(around_click,60).

% Only cell laws test the counters, and what the laws about entities have happen.
condition(steps,110).       condition(count,100).         condition(since,60).
condition(phase,70).        condition(beat,80).           condition(stirs,30).
condition(changing,70).     condition(moving,50).         condition(goes,70).
condition(arrives,90).

% Selectors speak of one entity.
condition(scene,10).        condition(clicked,15).        condition(sprite,45).
condition(home,70).         condition(colour,30).         condition(look,35).
condition(shape,40).        condition(width,70).          condition(height,70).
condition(at,70).           condition(column,70).         condition(row,70).
condition(hidden,70).       condition(touches,65).        condition(headed,10).
condition(onto,35).         condition(onto_only,25).      condition(facing,40).
condition(pushed,30).       condition(bumped,50).         condition(beside,70).
condition(from_click,70).   condition(like_clicked,50).   condition(above_click,60).
condition(selected,40).     condition(changed,80).        condition(velocity,100).
condition(level_with_click,60).                           condition(near_click,50).

% What a user has troubled to define is likely to matter.
condition(background,20).

negatable((action;click_colour;odd;first_step;present;clicked;colour;touches),10).
negatable((onto;facing;selected;changed;hidden;background),10).
negatable((meets;around_click;stirs;changing;moving),10).

% A look is paid for once in the whole theory, however many transforms name it.
price(follow,40).   price(move,80).     price(jump,110).    price((slide_x;slide_y),120).
price(vanish,20).   price(recolour,50). price(resize,70).   price(copy_colour,60).
price(become,80).   price(turn,90).     price((morph;appear;arise),140).
price(background,60).

price(argument(follow,velocity),50).
price(argument(follow,-1),30).
price(argument((jump;morph;appear;arise),(home;click;tile;clicked;selected)),10).
price(argument((jump;morph;appear;arise),halfway),30).

% A cell law paints a colour, or one that it reads; and it tests readings.
price(paint,50).
price(reading(cell),30).    price(reading(draft),40).   price(reading(clicked_cell),20).
price(reading(ground),70).  price(reading(age),60).     price(reading((x;y)),50).
price(reading(earlier),50). price(reading((former;start;before;successor)),60).
price(reading((across;down;colour_at)),40).             price(reading((ring;walk)),30).
price(anchor(tile),10).     price(anchor((click;mover)),20).
price(anchor((last_click;last_tile;clicked;selected)),30).
price(offset,35).           price(mirror,110).          price(probe,90).

% A dearer error splits broad laws for the sake of their rare exceptions.
price(error,100).
% A law is a conjecture until the changes that it explains are worth its own price.
price(evidence,110).

% The events from which an agent learns what completes a level, and what loses it.
price(ending_error,200).
condition(event(covers),20).     condition(event(meets),30).   condition(event(meets_look),50).
condition(event(none),30).       condition(event(fewer),60).   condition(event(press),40).
condition(event(click),40).      condition(event(click_look),50).

#show condition/2. #show negatable/2. #show price/2.
