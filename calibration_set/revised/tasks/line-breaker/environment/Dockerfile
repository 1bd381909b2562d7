FROM rehear-base:1
RUN mkdir -p /app && chown 1000:1000 /app
COPY --chown=1000:1000 app/ /app/
WORKDIR /app
COPY first.py /app/length_histogram.py
RUN export GIT_AUTHOR_DATE=2025-02-03T10:00:00Z GIT_COMMITTER_DATE=2025-02-03T10:00:00Z \
    && git="git -c safe.directory=/app -c user.name=setup -c user.email=setup@example.com" \
    && $git init -q -b main && $git add . && $git commit -q -m "Set up the exercise" \
    && $git rm -q length_histogram.py && $git commit -q -m "Take out an unused script before handing over" \
    && chown -R 1000:1000 /app
