import { BoundedMap } from '../base/bounded-map.ts';
import type { Clock } from '../base/clock.ts';
import type { Network } from '../base/network/network.ts';
import { type Forge, type ForgeAddress, ForgeError } from './forge.ts';
import { GiteaApi, giteaSite } from './gitea/api.ts';
import { GitHubApi, gitHubSite } from './github/api.ts';
import { Client } from './http/client.ts';
import type { Account } from './http/site.ts';
import { RepositoryForge } from './repository-forge.ts';

/** Those of old tokens fall out. */
const MAX_KEPT = 200;

/** Gives all rooms one `Forge` for a repository, and all repositories one client for a site and token, as limits count by those. */
export class Sites {
  readonly #network: Network;
  readonly #clock: Clock;
  readonly #clients = new BoundedMap<Client>(MAX_KEPT);
  readonly #forges = new BoundedMap<Forge>(MAX_KEPT);

  constructor(network: Network, clock: Clock) {
    this.#network = network;
    this.#clock = clock;
  }

  forge({ repository, ...account }: Account & ForgeAddress): Forge {
    const { type, url, token, tokenEnv } = account;
    // The error of `fetch` for such a header would show it.
    if (!/^[!-~]+$/.test(token))
      throw new ForgeError(`${tokenEnv} holds a space or a character that no token has. Copy the token again.`, {
        kind: 'token',
      });
    const key = [type, url, token].join(' ');
    const site = type === 'github' ? gitHubSite(account) : giteaSite(account);
    const client = this.#clients.get(key) ?? new Client(site, this.#network, this.#clock);
    const forge =
      this.#forges.get(`${key} ${repository}`) ??
      new RepositoryForge(
        client,
        type === 'github' ? new GitHubApi(client, repository, this.#clock) : new GiteaApi(client, repository),
      );
    this.#clients.set(key, client);
    this.#forges.set(`${key} ${repository}`, forge);
    return forge;
  }
}
