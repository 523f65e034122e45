/* ONNX Runtime's pool, and the little that its header needs from the rest of that library, which
 * exports none of it. Include this in one file of a program. */
#ifndef POOLPROOF_ONNXRUNTIME_POOL_HPP
#define POOLPROOF_ONNXRUNTIME_POOL_HPP

#include <core/common/common.h>
#include <core/session/onnxruntime_c_api.h>
#include <thread>

namespace onnxruntime {

struct ThreadOptions {
    bool set_denormal_as_zero = false;
    const OrtThreadPoolCallbacksConfig *work_callbacks = nullptr;
};

inline std::vector<std::string> GetStackTrace() {
    return {};
}

/* As on a processor that has no such mode. */
inline bool SetDenormalAsZero(bool) {
    return false;
}

namespace concurrency {

inline void SpinPause() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Asked only for a spin of so many microseconds, which nothing here chooses. */
inline int CalibrateSpinPauseNs() {
    return 1;
}

} // namespace concurrency
} // namespace onnxruntime

#include <core/platform/EigenNonBlockingThreadPool.h>

struct standard_threads {
    struct EnvThread {
        std::thread thread;
        ~EnvThread() {
            thread.join();
        }
    };

    using Work = unsigned(int index, Eigen::ThreadPoolInterface *pool);

    EnvThread *CreateThread(const char *, int index, Work *work, Eigen::ThreadPoolInterface *pool,
                            const onnxruntime::ThreadOptions &) {
        return new EnvThread{std::thread(work, index, pool)};
    }
};

using ort_workers =
    onnxruntime::concurrency::ThreadPoolTempl<standard_threads,
                                              onnxruntime::concurrency::WorkWithCallbackPolicy>;

inline std::unique_ptr<ort_workers> start_workers(int count, bool spin,
                                                  const OrtThreadPoolCallbacksConfig *callbacks) {
    constexpr int default_spin = -1;
    constexpr unsigned no_backoff = 1;
    static standard_threads threads;
    return std::make_unique<ort_workers>("pool", count, spin ? default_spin : 0, no_backoff,
                                         threads, onnxruntime::ThreadOptions{false, callbacks});
}

#endif
