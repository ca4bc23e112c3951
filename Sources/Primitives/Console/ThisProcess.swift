import CLinux
import Glibc
import Synchronization

/// Settings of the whole process. They are a command's to make: the library never touches them.
package enum ThisProcess {
  private static let interruption: Atomic<Int32> = Atomic(0)

  /// Call first, before any secret is read or any file opened.
  package static func prepare() throws {
    occupyStandardDescriptors()
    do { try Errno.check { clinux_forbid_dumps() } } catch {
      throw StoreError(error, trying: "turn core dumps off")
    }
    // Swift's crash reporter would print registers and the memory that they point to.
    for crash in [SIGQUIT, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] { signal(crash, SIG_DFL) }
    // Were it inherited as ignored, no child's exit status could be had.
    signal(SIGCHLD, SIG_DFL)
    // These become failed writes. Unlike SIG_IGN, a handler is not passed on to other programs.
    for failedWrite in [SIGPIPE, SIGXFSZ] { handle(failedWrite) { _ in } }
    // A handler must not be the first to touch a lazy global.
    forgetInterruption()
    for request in [SIGINT, SIGTERM, SIGHUP] {
      handle(request) { number in
        // A request to end outranks Ctrl-C, which a prompt may choose to forget.
        if number != SIGINT || ThisProcess.interruptingSignal == nil {
          ThisProcess.interruption.store(number, ordering: .relaxed)
        }
        Cancellation.process.cancel()
      }
    }
  }

  /// Leads where the system would take `path`. Foundation would drop `link/..`, and take a working
  /// directory that was removed for the root.
  package static func absolute(_ path: String) -> String {
    guard path.utf8.first != UInt8(ascii: "/") else { return path }
    guard let directory = getcwd(nil, 0) else { return "/proc/self/cwd/" + path }
    defer { free(directory) }
    // The working directory's path holds no link, so leading steps up can be taken here.
    let ups = path.pathParts.prefix { $0 == ".." }.count
    let parts = String(cString: directory).pathParts.dropLast(ups) + path.pathParts.dropFirst(ups)
    return "/" + parts.joined(separator: "/")
  }

  /// The signal that cancelled `Cancellation.process`, if one did.
  package static var interruptingSignal: Int32? {
    let number = interruption.load(ordering: .relaxed)
    return number == 0 ? nil : number
  }

  /// Lets work go on after a Ctrl-C that was meant for one step only.
  package static func forgetInterruption() {
    interruption.store(0, ordering: .relaxed)
    Cancellation.process.reset()
  }

  /// Dies of the signal, so that a calling shell stops its loop too.
  package static func end(by number: Int32) -> Never {
    signal(number, SIG_DFL)
    raise(number)
    exit(128 + number)
  }

  /// The arguments after the program's name; nil if one is not UTF-8, which Swift would quietly alter.
  package static var arguments: [String]? {
    var words: [String] = []
    while let argument = clinux_argument(words.count + 1) {
      guard let word = String(validatingCString: argument) else { return nil }
      words.append(word)
    }
    return words
  }

  /// An environment variable. An empty one counts as unset.
  package static func variable(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
  }

  /// Runs a `/bin/sh` script on this process's terminal and returns whether it succeeded. Ctrl-C
  /// meanwhile is the script's business; a request to end is passed on to it.
  package static func runInForeground(_ script: String, arguments: [String]) throws -> Bool {
    let words = (["sh", "-c", script, "sh"] + arguments).map { strdup($0) } + [nil]
    defer { for word in words { free(word) } }
    var child: pid_t = 0
    let failure = posix_spawn(&child, "/bin/sh", nil, nil, words, environ)
    guard failure == 0 else { throw StoreError(Errno(failure), trying: "start /bin/sh") }
    var status: Int32 = 0
    do {
      try Errno.check {
        if let number = interruptingSignal, number != SIGINT { kill(child, number) }
        return waitpid(child, &status, 0)
      }
    } catch { throw StoreError(error, trying: "wait for /bin/sh") }
    if interruptingSignal == SIGINT && status == 0 { forgetInterruption() }
    try Cancellation.check()
    return status == 0
  }

  /// Were stdout closed, the next file opened would take its number, and plain text would be printed into it.
  private static func occupyStandardDescriptors() {
    for descriptor in Int32(0)...2 where fcntl(descriptor, F_GETFD) == -1 {
      // Opened the wrong way round, so that using it still fails.
      _ = open("/dev/null", descriptor == 0 ? O_WRONLY : O_RDONLY)
    }
  }

  /// Without SA_RESTART, so that a blocked call returns. A signal that the caller ignores (nohup) stays ignored.
  private static func handle(_ number: Int32, with handler: @escaping @convention(c) (Int32) -> Void) {
    var action = sigaction()
    sigaction(number, nil, &action)
    guard action.__sigaction_handler.sa_handler == nil else { return }
    action.__sigaction_handler.sa_handler = handler
    sigaction(number, &action, nil)
  }
}
