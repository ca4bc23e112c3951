import KeyFile
import Primitives

// A secret goes from its file, pipe or prompt straight into protected memory, and is never an argument.
// The library normalises it.
extension Context {
  static let triesAtAPrompt: Int = 3

  /// An existing secret, from the file that `flag` names or else from the terminal. `name` is a noun
  /// such as "passphrase". With neither file nor terminal it fails with the code `missing`.
  func secret(_ name: String, from flag: Flag, missing: StoreError.Code = .invalidArgument) throws -> Secret {
    try secretFromFile(name, flag) ?? ask(for: name, insteadOf: flag, missing: missing)
  }

  /// A secret that is being set. On the terminal it is asked for twice.
  func newSecret(_ name: String, from flag: Flag) throws -> Secret {
    if let secret = try secretFromFile(name, flag) { return secret }
    for triesLeft in (0..<Self.triesAtAPrompt).reversed() {
      let secret = try ask(for: name, insteadOf: flag, missing: .invalidArgument)
      if try secret.matches(ask(for: "\(name) again", insteadOf: flag, missing: .invalidArgument)) {
        return secret
      }
      if triesLeft > 0 { try terminal()?.say("The two entries differ. Try again.") }
    }
    throw StoreError.usage("The two entries differ.", hint: "Nothing was changed. Try again.")
  }

  func newBackupPassphrase(from flag: Flag) throws -> Secret {
    let passphrase = try newSecret("backup passphrase", from: flag)
    passphrase.shortPassphraseWarning.map(messages.warn)
    return passphrase
  }

  /// Whether the secret of `flag` comes from a prompt, where a slip deserves another try.
  func isTyped(_ flag: Flag) -> Bool {
    guard let path = arguments.value(flag) ?? shell?.arguments.value(flag) else { return true }
    // Typed into plain stdin, it would be shown.
    return path == "-" && StandardStream.input.isTerminal
  }

  /// The exact bytes of a file that holds a key; `name` says what it should hold.
  func secretFile(_ path: String, holding name: String, limit: Int) throws -> Secret {
    let input = try openInput(path)
    var count = 0
    let buffer = try Secret(count: limit + 1) { memory in
      while count <= limit, case let read = try input.read(into: .init(rebasing: memory[count...])), read > 0
      {
        count += read
      }
    }
    guard count <= limit else { throw Self.tooLong(name, limit: limit) }
    return try buffer.slice(0..<count)
  }

  private func secretFromFile(_ name: String, _ flag: Flag) throws -> Secret? {
    guard !isTyped(flag), let path = arguments.value(flag) ?? shell?.arguments.value(flag) else { return nil }
    let raw: Secret
    // Room for the longest secret as UTF-16, with its mark and line end.
    do { raw = try secretFile(path, holding: name, limit: 2 * Secret.maximumLength + 6) } catch
      where error.has(.limitExceeded)
    { throw Self.tooLong(name) }
    return try Self.bounded(raw.asSavedText(), name)
  }

  private func ask(for name: String, insteadOf flag: Flag, missing: StoreError.Code) throws -> Secret {
    let hint = "Put it in a file or a pipe, and give that with \(flag.name)."
    guard let terminal = try terminal() else {
      throw StoreError(missing, "The \(name) is needed, and there is no terminal to ask on.", hint: hint)
    }
    guard let secret = try terminal.askSecret("\(name.prefix(1).uppercased())\(name.dropFirst()): ".escaped)
    else {
      throw StoreError(missing, "No \(name) was entered.", hint: hint)
    }
    return try Self.bounded(secret, name)
  }

  private static func bounded(_ secret: Secret, _ name: String) throws -> Secret {
    guard secret.count <= Secret.maximumLength else { throw tooLong(name) }
    return secret
  }

  private static func tooLong(_ name: String, limit: Int = Secret.maximumLength) -> StoreError {
    StoreError(
      .limitExceeded, "The \(name) is longer than the limit of \(limit.grouped) bytes.",
      hint: "Check that you gave the right one, and nothing else with it.")
  }
}

extension Secret {
  /// What an editor's file means: UTF-8 without the byte order mark and without one final line end.
  fileprivate func asSavedText() throws -> Secret {
    let utf8 = try decodingUTF16() ?? self
    let kept: Range<Int> = utf8.withUnsafeBytes { bytes in
      let text = bytes.dropFirst(bytes.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0)
      return text.dropLast(text.suffix(2).elementsEqual([0x0D, 0x0A]) ? 2 : text.last == 0x0A ? 1 : 0).indices
    }
    return try utf8.slice(kept)
  }

  /// Nil unless the bytes are UTF-16 with a byte order mark, as Windows saves them.
  private func decodingUTF16() throws -> Secret? {
    try withUnsafeBytes { bytes in
      let isBigEndian = bytes.starts(with: [0xFE, 0xFF])
      guard isBigEndian || bytes.starts(with: [0xFF, 0xFE]), bytes.count.isMultiple(of: 2) else { return nil }
      let units = stride(from: 2, to: bytes.count, by: 2).lazy.map { offset -> UInt16 in
        let unit = bytes.loadUnaligned(fromByteOffset: offset, as: UInt16.self)
        return isBigEndian ? UInt16(bigEndian: unit) : UInt16(littleEndian: unit)
      }
      var count = 0
      var isMalformed = false
      let text = try Secret(count: 2 * bytes.count) { text in
        isMalformed = transcode(units.makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: true)
        {
          text[count] = $0
          count += 1
        }
      }
      return isMalformed ? nil : try text.slice(0..<count)
    }
  }
}
