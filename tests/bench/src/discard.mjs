// An HTTP server that discards a chunked request: discard.mjs PORT
import net from "node:net";

const LAST_CHUNK = Buffer.from("\r\n0\r\n\r\n");

net.createServer({ highWaterMark: 1 << 20 }, (socket) => {
  let tail = Buffer.alloc(0);
  socket.on("data", (part) => {
    tail = Buffer.concat([tail, part.subarray(-LAST_CHUNK.length)]).subarray(-LAST_CHUNK.length);
    if (tail.equals(LAST_CHUNK)) socket.end("HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
  });
}).listen(+process.argv[2], "127.0.0.1", () => console.log("ready"));
