package dev.zoolet;

import static org.junit.platform.commons.support.AnnotationSupport.findRepeatableAnnotations;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators.AbstractSpliterator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Makes each run of an {@link Exploration} one invocation of an {@link Explore} test. The verdict is that of the
 * method as a whole, so that a tool that repeats failed tests repeats the whole search.
 */
final class ExploreExtension implements TestTemplateInvocationContextProvider {
    /** The test, or a parameterized test with one set of arguments. */
    private static final class Case {
        final String name;
        /** Called for each run, since a run may change or close its arguments. */
        final Supplier<List<Extension>> extensions;

        Case(String name, Supplier<List<Extension>> extensions) {
            this.name = name;
            this.extensions = extensions;
        }
    }

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return context.getRequiredTestMethod().isAnnotationPresent(Explore.class);
    }

    /** JUnit runs each invocation as the stream hands it over. */
    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        refuseConcurrentRuns(context);
        Spliterator<TestTemplateInvocationContext> runs =
                new AbstractSpliterator<TestTemplateInvocationContext>(Long.MAX_VALUE, Spliterator.ORDERED) {
                    @Override
                    public boolean tryAdvance(Consumer<? super TestTemplateInvocationContext> junit) {
                        explore(context, junit);
                        return false;
                    }
                };
        return StreamSupport.stream(runs, false);
    }

    private static void refuseConcurrentRuns(ExtensionContext context) {
        Execution own = context.getRequiredTestMethod().getAnnotation(Execution.class);
        boolean isParallel = context.getConfigurationParameter("junit.jupiter.execution.parallel.enabled")
                .map(value -> Boolean.parseBoolean(value.trim()))
                .orElse(false);
        if (isParallel && own != null && own.value() == ExecutionMode.CONCURRENT) {
            throw new ExtensionConfigurationException(
                    "each run of an @Explore test depends on the one before: move @Execution(CONCURRENT) to the class");
        }
    }

    private static void explore(ExtensionContext context, Consumer<? super TestTemplateInvocationContext> junit) {
        List<String> failures = new ArrayList<>();
        boolean hasFinding = false;
        for (Case explored : cases(context)) {
            List<String> flags = new ArrayList<>();
            Collections.addAll(flags, context.getRequiredTestMethod().getAnnotation(Explore.class).value());
            flags.add("--rerun=" + rerunCommand(context) + (explored.name.isEmpty() ? "" : " # " + explored.name));
            Exploration.Verdict verdict = Exploration.explore(flags, outcome -> run(explored, outcome, junit));
            String report = (explored.name.isEmpty() ? "" : explored.name + "\n") + verdict.report;
            hasFinding |= verdict.hasFinding;
            if (verdict.hasPassed) {
                System.out.print(report);
            } else if (!verdict.wasSkipped) {
                failures.add(report);
            }
        }
        if (hasFinding) {
            throw new AssertionError(String.join("\n", failures));
        }
        if (!failures.isEmpty()) {
            throw new ZooletException(String.join("\n", failures));
        }
    }

    private static void run(Case explored, Outcome outcome, Consumer<? super TestTemplateInvocationContext> junit) {
        String name = ("run " + explored.name).trim();
        ExploredInvocation invocation = new ExploredInvocation(outcome, name, explored.extensions.get());
        junit.accept(invocation);
        if (!invocation.hasEnded()) {
            throw new ZooletException(
                    "cannot explore: JUnit has left a run out. Select the method, not one of its runs");
        }
    }

    /** One for each invocation that another annotation of the method gives it, such as {@code @ParameterizedTest}. */
    private static List<Case> cases(ExtensionContext context) {
        List<Case> cases = new ArrayList<>();
        for (TestTemplateInvocationContextProvider provider : otherProviders(context)) {
            try (Stream<TestTemplateInvocationContext> all = provider.provideTestTemplateInvocationContexts(context)) {
                int first = cases.size();
                all.forEachOrdered(invocation -> {
                    int index = cases.size() - first;
                    String name = invocation.getDisplayName(index + 1).replaceAll("\\s+", " ");
                    cases.add(new Case(name, () -> extensions(provider, context, index)));
                });
            }
        }
        return cases.isEmpty() ? Collections.singletonList(new Case("", Collections::emptyList)) : cases;
    }

    private static List<TestTemplateInvocationContextProvider> otherProviders(ExtensionContext context) {
        return findRepeatableAnnotations(context.getRequiredTestMethod(), ExtendWith.class).stream()
                .flatMap(annotation -> Arrays.stream(annotation.value()))
                .filter(type -> type != ExploreExtension.class)
                .filter(TestTemplateInvocationContextProvider.class::isAssignableFrom)
                .map(type -> (TestTemplateInvocationContextProvider) ReflectionSupport.newInstance(type))
                .filter(provider -> provider.supportsTestTemplate(context))
                .collect(Collectors.toList());
    }

    private static List<Extension> extensions(
            TestTemplateInvocationContextProvider provider, ExtensionContext context, int index) {
        try (Stream<TestTemplateInvocationContext> all = provider.provideTestTemplateInvocationContexts(context)) {
            return all.limit(index + 1).collect(Collectors.toList()).get(index).getAdditionalExtensions();
        }
    }

    private static String rerunCommand(ExtensionContext context) {
        String type = context.getRequiredTestClass().getName();
        Method test = context.getRequiredTestMethod();
        return System.getProperty("org.gradle.test.worker") == null
                ? "mvn test '-Dtest=" + type + "#" + test.getName() + "'"
                : "gradle cleanTest test --tests '" + type + "." + test.getName() + "'";
    }
}
