"""Loads a plug-in by its path, and reads documents side by side."""

import asyncio
import importlib.util
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

spec = importlib.util.spec_from_file_location("cart", "src/cart.py")
cart = importlib.util.module_from_spec(spec)
spec.loader.exec_module(cart)
documents = sorted(Path("docs").glob("*.md"))


async def titles():
    texts = await asyncio.gather(*(asyncio.to_thread(path.read_text) for path in documents))
    return [text.splitlines()[0] for text in texts]


with ThreadPoolExecutor(2) as pool:
    print(cart.total(pool.map(lambda path: path.stat().st_size, documents)))
print(asyncio.run(titles()))
