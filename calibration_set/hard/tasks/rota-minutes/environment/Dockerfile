FROM rehear-base:1
STOPSIGNAL SIGKILL
COPY timeclock.py /tmp/timeclock.py
RUN mkdir /app && python3 /tmp/timeclock.py 5 > /app/export.csv && rm /tmp/timeclock.py && chown -R 1000:1000 /app
WORKDIR /app
