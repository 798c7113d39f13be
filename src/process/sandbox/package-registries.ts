import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { userHome } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { variablesMatching } from '../environment.ts';

/** The package registries that the host is configured for, without their logins. */
interface PackageRegistries {
  urls: string[];
  /** Certificates that the settings name. */
  files: string[];
}

/** Finds the host's registries, and copies their settings, less logins, into the new and empty `privateHome`. */
export function copyRegistries(env: NodeJS.ProcessEnv, privateHome: string): PackageRegistries {
  const own = IN_HOME.flatMap((name) => {
    const lines = linesOf(join(userHome(env), name));
    // The rest of npm's settings matter too: `ignore-scripts` is a guard, and `nodedir` saves a download.
    const kept = lines.filter((line) => LINE.test(line) || (name === '.npmrc' && !NOT_FOR_NPM.test(line)));
    if (kept.length > 0) {
      mkdirSync(dirname(join(privateHome, name)), { recursive: true });
      writeFileSync(join(privateHome, name), `${kept.join('\n')}\n`);
    }
    return lines;
  });
  const sources = [...own, ...IN_SYSTEM.flatMap(linesOf)].filter((line) => LINE.test(line));
  const text = [...sources, ...Object.values(registryVariables(env))].join('\n');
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

/** Comments, logins, and settings that name a path or a proxy that the sandbox does not have. */
const NOT_FOR_NPM = /^\s*(?:[#;/]|[^=]*(?:auth|token|pass|secret|key|otp|user|email|proxy|cache|prefix|store|config))/i;

function linesOf(file: string): string[] {
  return withoutLogins(readRegularFile(file) ?? '')
    .split(/\r?\n/)
    .filter(Boolean);
}
