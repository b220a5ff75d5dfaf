// @ts-check
// Has the server on FUNC_PORT listen on FUNC_HOST.

const { Server } = require('node:net');

/** @type {Function} */
const listen = Server.prototype.listen;

/**
 * @param {any} options
 * @param {any[]} rest
 */
Server.prototype.listen = function (options, ...rest) {
  const isOurs = String(options?.port) === process.env.FUNC_PORT;
  return listen.call(this, isOurs ? { ...options, host: process.env.FUNC_HOST } : options, ...rest);
};
