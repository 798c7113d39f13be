import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { Network } from '../../base/network/network.ts';
import { type BotSetup, hostSetup } from '../../config/load.ts';
import { type Forge, type ForgeAddress, type ForgeConfig, ForgeError } from '../../forge/forge.ts';
import { addressOfRemote } from '../../forge/remote-address.ts';
import type { Sites } from '../../forge/sites.ts';
import type { ForgeLogin } from '../../hosts/git/remote/forge-login.ts';
import { remoteUrls } from '../../hosts/git/remote/remote-url.ts';

export interface WorkspaceForge extends ForgeAddress, Pick<ForgeConfig, 'type' | 'people' | 'followUp'> {
  forge: Forge;
}

/** The forge of each workspace, under the bot's current config. */
export class Forges {
  readonly #setup: () => BotSetup;
  readonly #clock: Clock;
  /** A remote is read once for each version of the config. */
  readonly #addresses = new WeakMap<ForgeConfig, Promise<ForgeAddress>>();
  #sites: Promise<Sites> | undefined;

  constructor(setup: () => BotSetup, clock: Clock) {
    this.#setup = setup;
    this.#clock = clock;
  }

  /** Makes no request, so ask again for each use. Throws a `ForgeError` if the config or the token is missing. */
  async of(workspace: string | undefined): Promise<WorkspaceForge> {
    const setup = this.#setup();
    const config = workspace === undefined ? undefined : setup.config.forges?.get(workspace);
    if (workspace === undefined)
      throw configError('This room has no workspace, and so no forge. Start one in a workspace that has `forge`.');
    if (!config) throw configError(`Workspace ${workspace} has no \`forge\` in the bot's config. Add it there.`);
    const { type, tokenEnv, people, followUp } = config;
    const token = setup.forgeTokens[tokenEnv];
    if (!token)
      throw new ForgeError(`The forge's token is not set. Put ${tokenEnv} in the .env beside the bot's config.`, {
        kind: 'token',
      });
    const address = await this.#address(setup, workspace, config);
    this.#sites ??= import('../../forge/sites.ts').then(
      ({ Sites }) => new Sites(new Network(setup.variables), this.#clock),
    );
    const forge = (await this.#sites).forge({ type, ...address, token, tokenEnv });
    return { forge, type, ...address, people, followUp };
  }

  /** For the bot's own git. Undefined if the workspace has no forge that could be used. */
  async login(workspace: string | undefined): Promise<ForgeLogin | undefined> {
    const { config, forgeTokens } = this.#setup();
    const token = forgeTokens[config.forges?.get(workspace ?? '')?.tokenEnv ?? ''];
    const site = await this.of(workspace).catch(() => undefined);
    return site && token ? { url: site.url, token } : undefined;
  }

  #address(setup: BotSetup, workspace: string, config: ForgeConfig): Promise<ForgeAddress> {
    const address = this.#addresses.get(config) ?? forgeAddress(setup, workspace, config);
    this.#addresses.set(config, address);
    address.catch(() => this.#addresses.delete(config));
    return address;
  }
}

/** Only the config and the user's own repository on this host say where the token goes: no room's folder, and no worker. */
export async function forgeAddress(setup: BotSetup, name: string, forge: ForgeConfig): Promise<ForgeAddress> {
  if (forge.url && forge.repository) return { url: forge.url, repository: forge.repository };
  const missing = (why: string, keys = '`url` and `repository`'): ForgeError =>
    configError(`${why} Set ${keys} under \`workspaces.${name}.forge\` in the bot's config.`);
  const { path, remote } = setup.config.workspaces.find((each) => each.name === name) ?? {};
  if (!path || !remote) throw missing(`The bot's host has no folder of workspace ${name}.`);
  const urls = await remoteUrls(path, hostSetup(setup)).catch((error: unknown) => {
    throw missing(`The remote of workspace ${name} cannot say where the token goes. ${messageOf(error)}`);
  });
  const written = urls.get(remote);
  if (written === undefined) throw missing(`The repository of workspace ${name} has no remote ${remote}.`);
  const found = addressOfRemote(written);
  const [url, repository] = [forge.url ?? found.url, forge.repository ?? found.repository];
  if (!repository) throw missing(`The address of the remote ${remote} names no repository on a forge.`);
  if (!url) throw missing(`The address of the remote ${remote} names no https site to send the token to.`, '`url`');
  return { url, repository };
}

function configError(message: string): ForgeError {
  return new ForgeError(message, { kind: 'config' });
}
