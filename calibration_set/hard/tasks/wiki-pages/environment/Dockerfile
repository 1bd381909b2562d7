FROM rehear-base:1
STOPSIGNAL SIGKILL
COPY pages/ /app/pages/
RUN chown -R 1000:1000 /app
WORKDIR /app
