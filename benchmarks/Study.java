// The thesis's experiment in Weka, in one process, as its Experimenter runs the folds.
// Arguments: the number of repeats, then ARFF files. Prints each table's accuracy for each run.

import java.util.Random;
import java.util.stream.IntStream;
import weka.classifiers.bayes.NaiveBayes;
import weka.classifiers.meta.FilteredClassifier;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Discretize;
import weka.filters.unsupervised.attribute.Remove;

public class Study {
    public static void main(String[] arguments) throws Exception {
        int repeats = Integer.parseInt(arguments[0]);
        for (int file = 1; file < arguments.length; file++) {
            Instances data = DataSource.read(arguments[file]);
            data.setClassIndex(data.numAttributes() - 1);
            for (boolean selects : new boolean[] {false, true}) {
                for (String binning : new String[] {"mdl", "equal-width", "equal-frequency"}) {
                    double right = 0;
                    for (int seed = 1; seed <= repeats; seed++) {
                        right += crossValidated(data, selects, binning, seed);
                    }
                    System.out.println(right / repeats / data.size());
                }
            }
        }
    }

    static int crossValidated(Instances data, boolean selects, String binning, int seed) throws Exception {
        Instances dealt = new Instances(data);
        dealt.randomize(new Random(seed));
        dealt.stratify(10);
        int right = 0;
        for (int fold = 0; fold < 10; fold++) {
            Instances training = dealt.trainCV(10, fold), tested = dealt.testCV(10, fold);
            if (selects) {
                Remove selection = selection(training);
                training = Filter.useFilter(training, selection);
                tested = Filter.useFilter(tested, selection);
            }
            FilteredClassifier model = new FilteredClassifier();
            model.setFilter(bins(binning));
            model.setClassifier(new NaiveBayes());
            model.buildClassifier(training);
            for (Instance row : tested) {
                right += model.classifyInstance(row) == row.classValue() ? 1 : 0;
            }
        }
        return right;
    }

    // Keeps the class, and the attributes that a pruned tree tests.
    static Remove selection(Instances training) throws Exception {
        J48 tree = new J48();
        tree.buildClassifier(training);
        String graph = tree.graph();
        Remove filter = new Remove();
        filter.setAttributeIndicesArray(IntStream.range(0, training.classIndex())
            .filter(k -> !graph.contains("[label=\"" + training.attribute(k).name() + "\""))
            .toArray());
        filter.setInputFormat(training);
        return filter;
    }

    static Filter bins(String binning) {
        if (binning.equals("mdl")) {
            return new weka.filters.supervised.attribute.Discretize();
        }
        Discretize filter = new Discretize();
        filter.setUseEqualFrequency(binning.equals("equal-frequency"));
        return filter;
    }
}
