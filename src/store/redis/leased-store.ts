import { randomUUID } from 'node:crypto';
import type { RedisClientType } from '@keyv/redis';
import pDefer from 'p-defer';
import { type Clock, sleep } from '../../base/clock.ts';
import { CommandError, messageOf, SetupError } from '../../base/errors.ts';
import { RedisStore } from './connection.ts';

/** The key that exists while a bot runs. */
const LEASE = 'roomful::lease';
/** The last holder of the lease and its count of writes. It stays, so a bot that was frozen knows it was replaced. */
const WRITER = 'roomful::writer';
const LEASE_MS = 10_000;
const RENEW_MS = 2000;
const POLL_MS = 200;

const TAKE = `
  if not redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('pttl', KEYS[1]) end
  redis.call('hset', KEYS[2], 'token', ARGV[1], 'writes', 0)
  return 'taken'`;

/** Checks the lease and writes in one step, or a delayed write could land after another bot's. */
const FENCED = `
  local token, writes = unpack(redis.call('hmget', KEYS[1], 'token', 'writes'))
  if token and token ~= ARGV[1] then return 'replaced' end
  if not token or tonumber(writes) < tonumber(ARGV[2]) then return 'forgotten' end
  redis.call(ARGV[3], KEYS[2], unpack(ARGV, 4))
  return redis.call('hincrby', KEYS[1], 'writes', KEYS[2] == '${LEASE}' and 0 or 1)`;

/** A store in Redis that only the holder of its lease can write. */
export class LeasedStore extends RedisStore {
  readonly #onLost = pDefer<Error>();
  /** Resolves when what the bot has in memory no longer matches the store. */
  readonly lost = this.#onLost.promise;
  readonly #redis: RedisClientType;
  readonly #where: string;
  readonly #clock: Clock;
  readonly #token = randomUUID();
  #writes = 0;
  #held = false;
  #lost: Error | undefined;
  #stopRenewing: (() => void) | undefined;

  constructor(redis: RedisClientType, where: string, clock: Clock) {
    super(redis);
    this.#redis = redis;
    this.#where = where;
    this.#clock = clock;
  }

  /** Takes the lease. Waits out that of a bot that has died, and throws if a bot renews it. */
  async takeLease(): Promise<void> {
    for (let before = Infinity; ; await sleep(this.#clock, POLL_MS)) {
      const left = await this.#redis.eval(TAKE, { keys: [LEASE, WRITER], arguments: [this.#token, String(LEASE_MS)] });
      if (typeof left !== 'number') break;
      if (left >= before)
        throw new SetupError(
          `Another Roomful keeps its rooms in ${this.#where}, and is running. Stop that one, or give this one a database of its own, such as /1 at the end of the address.`,
        );
      before = left;
    }
    this.#held = true;
    this.#renewSoon();
  }

  override set(key: string, value: string): Promise<void> {
    return this.#write('set', this.createKeyPrefix(key, this.namespace), value);
  }

  override async delete(key: string): Promise<boolean> {
    await this.#write('del', this.createKeyPrefix(key, this.namespace));
    return true;
  }

  override async disconnect(): Promise<void> {
    this.#stopRenewing?.();
    const held = this.#held;
    this.#held = false;
    // If Redis is down, the lease runs out by itself.
    if (held) await this.#write('del', LEASE).catch(() => {});
    await super.disconnect();
  }

  #renewSoon(): void {
    if (!this.#held || this.#lost) return;
    this.#stopRenewing = this.#clock.after(RENEW_MS, () => {
      void this.#write('set', LEASE, this.#token, 'PX', String(LEASE_MS))
        .catch(() => {})
        .then(() => this.#renewSoon());
    });
  }

  async #write(command: string, key: string, ...rest: string[]): Promise<void> {
    if (this.#lost) throw this.#lost;
    const answer = await this.#redis
      .eval(FENCED, { keys: [WRITER, key], arguments: [this.#token, String(this.#writes), command, ...rest] })
      .catch((cause: unknown) => {
        throw new Error(`Redis: ${messageOf(cause).replace(/ script: .*/, '')}`, { cause });
      });
    if (typeof answer === 'number') return void (this.#writes = answer);
    this.#lost = new CommandError(
      answer === 'replaced'
        ? `Another Roomful has taken over the rooms in ${this.#where}, so this one has stopped. Run only one.`
        : `Writes that ${this.#where} had confirmed are gone, so Roomful has stopped. Start it again to go on from what is left, and turn on appendonly in Redis.`,
    );
    this.#onLost.resolve(this.#lost);
    throw this.#lost;
  }
}
