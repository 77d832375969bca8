# Copy .env.example to .env, fill it in, and run: docker compose up --build
name: firstapply

services:
  firstapply:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # Any other setting can go in there too.
    env_file: .env
    environment:
      FIRSTAPPLY_PUBLIC_URL: ${FIRSTAPPLY_PUBLIC_URL:?set it in .env}
      DATABASE_URL: postgres://firstapply@postgres/firstapply
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # For a proxy on this machine that ends TLS.
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/var/lib/firstapply
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: firstapply
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=firstapply]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
