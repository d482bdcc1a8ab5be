% Further requests, for --test.
#pos(week2a, {opens}, {}, { badge(chemist). escorted. night. }).
#pos(week2b, {}, {opens}, { badge(student). trained. alarm. }).
#pos(week2c, {}, {opens}, { badge(cleaner). }).
#pos(week2d, {opens}, {}, { badge(student). trained. night. }).
