services:
  main:
    depends_on:
      feed:
        condition: service_healthy
  feed:
    build: ./feed
    stop_grace_period: 1s
    healthcheck:
      test: ["CMD", "bash", "-c", "echo > /dev/tcp/127.0.0.1/8080"]
      interval: 2s
      retries: 30
