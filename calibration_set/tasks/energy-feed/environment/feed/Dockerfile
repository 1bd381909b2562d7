FROM rehear-base:1
COPY server.py /srv/feed/server.py
RUN touch /srv/feed/release
CMD ["python3", "-I", "/srv/feed/server.py"]
