# shellcheck shell=bash
# Sets `python` to one that has NumPy, or skips the test.
for python in /usr/bin/python3 python3 ''; do
    [[ -n $python ]] || exit 77
    ! "$python" -c 'import numpy' 2>/dev/null || break
done
