#!/bin/sh
# Records long experiments on one program, for `python -m tests.diff.calibration.paired FOLDER`.
#
#   record.sh FOLDER NAME COMMAND
#
# COMMAND takes two more arguments: the percent more work in one function, and in all of them.
set -eu
folder=$1 name=$2 command=$3
mkdir -p "$folder"
for plan in turns:10:00:60 duet:03:00:60 duet:05:00:40 duet:00:10:20 duet:00:00:40 turns:00:00:30; do
    IFS=: read -r mode extra all pairs <<END
$plan
END
    file=$folder/$name-$mode-$extra-$all
    [ "$mode" = duet ] && duet=--duet || duet=
    [ -e "$file.pvcmp" ] || python -m profviewer ab "$command 00 00" "$command $extra $all" $duet \
        --pairs "$pairs" --no-open -o "$file.pvcmp" > "$file.txt"
done
