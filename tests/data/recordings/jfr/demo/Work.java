package demo;

import java.util.function.IntUnaryOperator;
import jdk.jfr.Recording;

public class Work {
    static volatile Object kept;

    static int checksum(int count) {
        int sum = 1;
        for (int i = 0; i < count; i++) {
            sum = ((sum * 31 + i) & 0x7fffffff) % (i | 1);
        }
        return sum;
    }

    static class Counter {
        int countOdd(int count) {
            int total = 0;
            for (int i = 0; i < count; i++) {
                total = total * 3 + (total + i) % (i | 1);
            }
            return total;
        }
    }

    static int descend(int depth) {
        return depth == 0 ? checksum(1_000_000) : descend(depth - 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        int scale = Integer.parseInt(args[0]);
        IntUnaryOperator odd = count -> new Counter().countOdd(count);
        Thread reader = new Thread(() -> {
            try {
                new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress()).accept();
            } catch (java.io.IOException error) {
                throw new RuntimeException(error);
            }
        }, "waiter");
        reader.setDaemon(true);
        reader.start();
        for (int step = 0; step < 40; step++) {
            kept = checksum(4_000_000) + odd.applyAsInt(2_000_000 * scale) + descend(70);
            kept = new byte[1 << 20];
            if (step == 20) {
                try (Recording other = new Recording()) {
                    other.start(); // starts a new chunk
                }
            }
        }
    }
}
