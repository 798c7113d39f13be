import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { userHome } from '../base/paths.ts';
import { variablesMatching } from './environment.ts';

/** The package registries that the host is configured for, without their logins. */
export interface Registries {
  urls: string[];
  /** Certificates that the settings name. */
  files: string[];
}

/** Also puts the registry lines of the user's settings into `privateHome`, which must be new and empty. */
export function copyRegistries(env: NodeJS.ProcessEnv, privateHome: string): Registries {
  const copies = IN_HOME.flatMap((name) => {
    const text = registryLines(join(userHome(env), name));
    if (text === '') return [];
    mkdirSync(dirname(join(privateHome, name)), { recursive: true });
    writeFileSync(join(privateHome, name), `${text}\n`);
    return text;
  });
  const text = [...copies, ...IN_SYSTEM.map(registryLines), ...Object.values(registryVariables(env))].join('\n');
  const urls = [...PUBLIC.map((host) => `https://${host}`), ...(text.match(/https?:\/\/[^\s"',|]+/g) ?? [])];
  return { urls, files: [...text.matchAll(CERTIFICATE)].flatMap(([, path]) => path ?? []) };
}

export function registryVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const pairs = Object.entries(variablesMatching(env, [VARIABLES]));
  return Object.fromEntries(pairs.map(([name, value]) => [name, withoutLogins(value)]));
}

export function withoutLogins(text: string): string {
  return text.replace(/(?<=https?:\/\/)[^\s/]+@/g, '');
}

const PUBLIC = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com pypi.org files.pythonhosted.org
  index.crates.io static.crates.io proxy.golang.org sum.golang.org rubygems.org index.rubygems.org
  repo.maven.apache.org repo1.maven.org`.split(/\s+/);
const IN_HOME = `.npmrc .yarnrc .yarnrc.yml .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .cargo/config.toml
  .config/go/env`.split(/\s+/);
const IN_SYSTEM = ['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', '/etc/pip.conf'];
const VARIABLES =
  /^(?:npm_config_(?:@[\w.-]+:)?registry|COREPACK_NPM_REGISTRY|YARN_(?:NPM_)?REGISTRY(?:_SERVER)?|(?:PIP|UV)_(?:EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GOPROXY|CARGO_REGISTRIES_\w+_INDEX)$/i;
/** A heading, or a key that says where packages come from. */
const LINE =
  /^(?:\[[\w."[\]-]+\]\s*$|"?(?:(?:@[\w.-]+:)?registry|npmRegistryServer|(?:extra-)?index(?:-url)?|url|default|replace-with|trusted-host|cafile|cainfo|cert|GOPROXY)"?[\s=:])/;
const CERTIFICATE = /^(?:cafile|cainfo|cert)[\s=:"]+(\/[^"\n]+)/gm;

function registryLines(file: string): string {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  const kept = lines.map((line) => line.replace(/^\uFEFF|\r$/g, '')).filter((line) => LINE.test(line));
  return withoutLogins(kept.join('\n'));
}
