import Primitives

/// Encrypts what is written to it. Without `finish()` the result reads as cut short.
package final class AgeWriter: ByteSink {
  private let sink: any ByteSink
  private let key: ChaChaPolyKey
  private var pending: Bytes = []
  private var chunk: UInt64 = 0

  package init(to sink: any ByteSink, for audience: Age.Audience) throws {
    let fileKey = try Secret.random(count: Age.fileKeyLength)
    let salt = Random.bytes(Age.saltLength)
    self.sink = sink
    key = try Age.payloadKey(fileKey, salt: salt)
    try sink.write(AgeHeader(audience.wrap(fileKey), fileKey: fileKey).bytes + salt)
  }

  package func write(_ bytes: UnsafeRawBufferPointer) throws {
    var offset = 0
    while offset < bytes.count {
      // A full chunk waits for more, since it may turn out to be the last.
      if pending.count == Age.chunkLength { try sealPending(isLast: false) }
      let end = min(bytes.count, offset + Age.chunkLength - pending.count)
      pending.append(raw: bytes.part(offset..<end))
      offset = end
    }
  }

  package func finish() throws { try sealPending(isLast: true) }

  private func sealPending(isLast: Bool) throws {
    let box = pending.withUnsafeBytes { key.seal($0, nonce: Age.nonce(chunk: chunk, isLast: isLast)) }
    chunk += 1
    pending.removeAll(keepingCapacity: true)
    try sink.write(box)
  }
}

/// Decrypts a source. Every byte that it gives is authentic, but only its end shows that none is missing.
package final class AgeReader: ByteSource {
  private let input: InputBuffer
  private let name: String
  private let key: ChaChaPolyKey
  private var opened: MemorySource = MemorySource([])
  private var chunk: UInt64 = 0
  private var hasOpenedLast: Bool = false

  /// `name` is for messages.
  package init(from source: any ByteSource, name: String, key: Age.Key) throws {
    input = InputBuffer(source)
    self.name = name
    let header = try AgeHeader(reading: input, name: name)
    let fileKey = try key.unwrap(header.stanzas, name: name)
    try input.fill(Age.saltLength)
    guard try header.isAuthentic(under: fileKey), input.unread.count >= Age.saltLength else {
      throw Age.damaged(name)
    }
    self.key = try Age.payloadKey(fileKey, salt: input.unread.part(0..<Age.saltLength).copied)
    input.consume(Age.saltLength)
  }

  package func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    let count = opened.read(into: buffer)
    guard count == 0, !hasOpenedLast else { return count }
    try openChunk()
    return opened.read(into: buffer)
  }

  private func openChunk() throws {
    let fullLength = Age.chunkLength + ChaChaPolyKey.tagLength
    try input.fill(fullLength + 1)
    let isLast = input.unread.count <= fullLength
    let box = input.unread.part(0..<min(fullLength, input.unread.count))
    // Only an empty file has an empty chunk.
    guard box.count >= ChaChaPolyKey.tagLength + (chunk == 0 ? 0 : 1) else { throw Age.damaged(name) }
    var plaintext = Bytes(repeating: 0, count: box.count - ChaChaPolyKey.tagLength)
    let nonce = Age.nonce(chunk: chunk, isLast: isLast)
    guard plaintext.withUnsafeMutableBytes({ key.open(box, nonce: nonce, into: $0) }) else {
      throw Age.damaged(name)
    }
    input.consume(box.count)
    opened = MemorySource(plaintext)
    chunk += 1
    hasOpenedLast = isLast
  }
}
