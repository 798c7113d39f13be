FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*

# The npm packages of the agent CLIs, with spaces between them.
ARG AGENT_CLIS=""
RUN if [ -n "$AGENT_CLIS" ]; then npm install --global $AGENT_CLIS && npm cache clean --force; fi

# Root owns the program, so no agent can change it.
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY config /app/config
COPY docs /app/docs
RUN chmod +x /app/dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/roomful \
  && install -d -o node -g node -m 700 /home/node/.roomful

USER node
WORKDIR /home/node
# Roomful's home folder, the CLIs' logins and sessions, and any clones.
VOLUME /home/node
HEALTHCHECK --interval=30s --timeout=15s --start-period=60s CMD ["roomful", "health"]
# tini collects the processes that agents leave behind.
ENTRYPOINT ["tini", "--", "roomful"]
CMD ["start"]
