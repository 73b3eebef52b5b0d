# Build from the project's root: docker build -f infra/Dockerfile .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/owed \
    && /opt/owed/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/owed --no-create-home owed \
    && install -d -o owed -g owed -m 0700 /var/lib/owed
COPY --from=build /opt/owed /opt/owed
ENV PATH=/opt/owed/bin:$PATH OWED_HOME=/var/lib/owed
USER 10001:10001
WORKDIR /var/lib/owed
EXPOSE 8080
CMD ["owed", "serve"]
