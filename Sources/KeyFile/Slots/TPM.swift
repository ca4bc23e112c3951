import Primitives

extension StoreError.Code {
  /// No TPM can be reached, or it failed.
  public static let tpmUnavailable: Self = Self("tpm_unavailable", .key)
  /// The slot was sealed by another TPM, or this one has been cleared since.
  public static let wrongTPM: Self = Self("wrong_tpm", .key)
  /// The TPM refused the PIN.
  public static let wrongPIN: Self = Self("wrong_pin", .key)
  /// A PIN is needed, and none was given.
  public static let pinRequired: Self = Self("pin_required", .key)
  /// The TPM refuses every PIN for now, after too many wrong ones or power cuts.
  public static let tpmLockout: Self = Self("tpm_lockout", .key)
}

/// A TPM 2.0, through `tpm2-tools`. Nothing is stored in it: the parent key is derived anew each time.
///
/// Secrets go by standard input and output. The tools seek in all other files, which hold only what the
/// TPM has encrypted, so those are nameless files in memory.
struct TPM {
  struct SealedObject {
    let publicArea: Bytes
    let privateArea: Bytes
  }

  static let anotherTPM: StoreError = StoreError(
    .wrongTPM, "The key was sealed by another TPM, or this TPM has been cleared since.",
    hint: "Open the store on the machine that sealed it, or by another slot.")

  private static let maximumAreaLength: Int = 2048

  private let environment: [String: String]
  private let connection: String
  private let parent: MemoryFile

  init(environment: [String: String]) throws {
    // Left to themselves, the tools would go on to any simulator that listens on a local port.
    connection = environment["TPM2TOOLS_TCTI"].flatMap { $0.isEmpty ? nil : $0 } ?? "device:/dev/tpmrm0"
    self.environment = environment.merging(["TPM2TOOLS_TCTI": connection, "TSS2_LOG": "all+none"]) { $1 }
    parent = try MemoryFile()
    let attributes = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
    try run(
      "createprimary", ["-Q", "-C", "o", "-g", "sha256", "-G", "ecc256:null:aes128cfb", "-a", attributes],
      files: ["-c": parent])
  }

  func seal(_ key: Secret, authorization: Secret?) throws -> SealedObject {
    let (publicFile, privateFile) = (try MemoryFile(), try MemoryFile())
    // With no PIN there is nothing to guess, so a lockout need not shut the object out.
    let attributes = "fixedtpm|fixedparent|userwithauth" + (authorization == nil ? "|noda" : "")
    try run(
      "create", ["-Q", "-g", "sha256", "-a", attributes, "-i", "-"], input: key,
      files: ["-C": parent, "-u": publicFile, "-r": privateFile])
    let object = SealedObject(
      publicArea: try publicFile.read(upTo: Self.maximumAreaLength),
      privateArea: try privateFile.read(upTo: Self.maximumAreaLength))
    guard let authorization else { return object }

    // A tool has one standard input, so the PIN is set in a step of its own.
    let wrappedFile = try MemoryFile()
    try run(
      "changeauth", ["file:-"], input: Self.spelled(authorization),
      files: ["-C": parent, "-c": load(object), "-r": wrappedFile])
    return SealedObject(
      publicArea: object.publicArea, privateArea: try wrappedFile.read(upTo: Self.maximumAreaLength))
  }

  func load(_ object: SealedObject) throws -> MemoryFile {
    let loaded = try MemoryFile()
    try run(
      "load", ["-Q"],
      files: [
        "-C": parent, "-u": MemoryFile(holding: object.publicArea),
        "-r": MemoryFile(holding: object.privateArea),
        "-c": loaded,
      ])
    return loaded
  }

  func unseal(_ loaded: MemoryFile, authorization: Secret?) throws -> Secret {
    try run(
      "unseal", authorization == nil ? [] : ["-p", "file:-"], input: authorization.map(Self.spelled),
      files: ["-c": loaded])
  }

  @discardableResult
  private func run(
    _ command: String, _ arguments: [String], input: Secret? = nil, files: KeyValuePairs<String, MemoryFile>
  ) throws -> Secret {
    // Without a resource manager, what a tool loads stays in the TPM, which has room for three objects.
    defer {
      if !connection.contains("tpmrm") && !connection.contains("abrmd") {
        _ = try? tool("flushcontext").run(["-t"])
      }
    }
    let options = files.enumerated().flatMap { [$1.key, MemoryFile.path(at: $0)] }
    let outcome = try tool(command).run(options + arguments, secret: input, files: files.map(\.value))
    guard outcome.status == 0 else { throw failure(of: outcome, in: command) }
    return outcome.output
  }

  private func tool(_ command: String) -> Subprocess {
    Subprocess("tpm2_\(command)", providedBy: "tpm2-tools", timeLimit: .seconds(30), environment: environment)
  }

  private static func spelled(_ authorization: Secret) throws -> Secret {
    try Secret(joining: [Secret("hex:"), authorization.hexEncoded()])
  }

  /// Goes by the TPM's response codes: TPM_RC_LOCKOUT, TPM_RC_AUTH_FAIL and TPM_RC_INTEGRITY.
  private func failure(of outcome: Subprocess.Outcome<Secret>, in command: String) -> StoreError {
    if outcome.errors.contains("(0x921)") {
      return StoreError(
        .tpmLockout,
        "The TPM is in lockout, and refuses even the right PIN. Besides wrong PINs, it counts each power cut or "
          + "crash that follows the use of a PIN.",
        hint:
          "Wait for the lockout to end, have its owner run tpm2_dictionarylockout -c, or use another slot.")
    }
    if command == "unseal" && outcome.errors.contains("(0x98E)") {
      return StoreError(
        .wrongPIN, "Wrong PIN: the TPM refused it.",
        hint: "Take care: after a few wrong PINs the TPM refuses all for a while.")
    }
    if command == "load" && outcome.errors.contains("(0x1DF)") { return Self.anotherTPM }
    return StoreError(
      .tpmUnavailable, "The TPM at \(connection.printable) cannot be used (\(outcome.complaint)).",
      hint: "Check that there is a TPM 2.0 and that you are in the group tss, or name one in TPM2TOOLS_TCTI.")
  }
}
