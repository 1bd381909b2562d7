FROM rehear-base:1
STOPSIGNAL SIGKILL
COPY history.sh /tmp/history.sh
RUN bash /tmp/history.sh /app && rm /tmp/history.sh && chown -R 1000:1000 /app
WORKDIR /app
