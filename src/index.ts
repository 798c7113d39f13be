export type { Driver, DriverTurn, Message, Middleware, Plugin, Verdict } from './plugins/types.ts';
