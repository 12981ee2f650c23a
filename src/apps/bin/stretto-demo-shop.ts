#!/usr/bin/env node
import { serveShop } from "../demo/shop-server.ts";

await serveShop();
