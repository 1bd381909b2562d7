FROM rehear-base:1
COPY . /tests/
RUN mkdir -p /app
WORKDIR /app
