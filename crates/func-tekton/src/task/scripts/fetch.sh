#!/bin/sh
set -eu
[ -n "$REPOSITORY" ] || exit 0
find . -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf {} +
# The volume belongs to root.
git config --global --add safe.directory "$PWD"
if [ -f "$LOGIN/.git-credentials" ]; then
  cat "$LOGIN/.git-credentials" >>"$HOME/.git-credentials"
  git config --global credential.helper store
fi
git -c init.defaultBranch=main init --quiet
git remote add -- origin "$REPOSITORY"
git fetch --quiet --depth 1 -- origin "$REVISION"
git checkout --quiet FETCH_HEAD
if [ -f .gitmodules ]; then git submodule --quiet update --init --recursive --depth 1; fi
git --no-pager log -1 --format='Fetched %h: %s'
rm -rf .git
if [ ! -d "./$FOLDER" ]; then
  printf 'The repository has no folder %s: see --git-dir\n' "$FOLDER" >&2
  exit 1
fi
if [ -n "$SETTINGS" ]; then
  echo "Using the settings that func sent, in place of the repository's func.yaml"
  rm -f "./$FOLDER/func.yaml"
  printf %s "$SETTINGS" | base64 -d >"./$FOLDER/func.yaml"
fi
