FROM rehear-base:1
STOPSIGNAL SIGKILL
COPY populate.py /tmp/populate.py
RUN python3 /tmp/populate.py /app && rm /tmp/populate.py && cd /app && git init -q -b main && git add -A \
 && GIT_AUTHOR_DATE=2025-03-03T09:00:00Z GIT_COMMITTER_DATE=2025-03-03T09:00:00Z \
    git -c user.name=Ines -c user.email=ines@example.org commit -qm "Deprecate net.fetch" && chown -R 1000:1000 /app
WORKDIR /app
